// Solutions, written by a model for these tests, to the real LiveCodeBench rows in ../shared.

const method = (signature, body) =>
  `class Solution:\n    def ${signature}:\n${body.replace(/^/gm, "        ")}`;

export const LCB_PROGRAMS = {
  "1873_A": `for _ in range(int(input())):
    print("NO" if input() in ("bca", "cab") else "YES")`,
  abc387_a: "print(sum(map(int, input().split())) ** 2)",
  abc387_b: `x = int(input())
print(sum(i * j for i in range(1, 10) for j in range(1, 10) if i * j != x))`,
  abc387_c: `def up_to(bound):
    digits = list(map(int, str(bound)))
    size, top = len(digits), digits[0]
    count = sum(t ** n for n in range(size - 1) for t in range(1, 10)) + sum(t ** (size - 1) for t in range(1, top))
    for place in range(1, size):
        count += min(digits[place], top) * top ** (size - place - 1)
        if digits[place] >= top:
            return count
    return count + 1

if __name__ == "__main__":
    low, high = map(int, input().split())
    print(up_to(high) - up_to(low - 1))`,
  abc388_d: `n, *stones = map(int, open(0).read().split())
run_out, givers = Counter(), 0
for i in range(n):
    held = stones[i] + givers
    stones[i] = max(0, held - (n - 1 - i))
    run_out[i + held] += 1
    givers += 1 - run_out[i]
print(*stones)`,
  3708: method(
    "zigzagTraversal(self, grid: List[List[int]]) -> List[int]",
    "return list(chain(*(row[::-1] if i % 2 else row for i, row in enumerate(grid))))[::2]",
  ),
  3677: method(
    "maximumAmount(self, coins: List[List[int]]) -> int",
    `@cache
def best(i, j, spare):
    if min(i, j, spare) < 0:
        return -inf
    before = lambda left: max(best(i - 1, j, left), best(i, j - 1, left)) if i or j or left < 0 else 0
    return max(before(spare) + coins[i][j], before(spare - 1))
return best(len(coins) - 1, len(coins[0]) - 1, 2)`,
  ),
  3720: method(
    "minMaxWeight(self, n: int, edges: List[List[int]], threshold: int) -> int",
    `into = defaultdict(list)
for a, b, weight in edges:
    into[b].append((weight, a))
reached, waiting = {}, [(0, 0)]
while waiting:
    weight, node = heappop(waiting)
    if node not in reached:
        reached[node] = weight
        for edge in into[node]:
            heappush(waiting, edge)
return max(reached.values()) if len(reached) == n else -1`,
  ),
  3731: method(
    "subarraySum(self, nums: List[int]) -> int",
    "return sum(sum(nums[max(0, i - x) : i + 1]) for i, x in enumerate(nums))",
  ),
};
