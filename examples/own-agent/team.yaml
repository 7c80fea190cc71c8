command: python3 agent.py
roles:
  router: Route the ticket to billing, login, shipping, returns or bug. Reply with that one word.
