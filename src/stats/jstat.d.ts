declare module "jstat" {
  const jStat: {
    beta: {
      cdf(x: number, alpha: number, beta: number): number;
      inv(p: number, alpha: number, beta: number): number;
    };
    studentt: { inv(p: number, degrees: number): number };
    combinationln(n: number, k: number): number;
  };
  export default jStat;
}
