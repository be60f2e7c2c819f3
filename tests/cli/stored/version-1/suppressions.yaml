# Every form of entry.
version: 1
suppressions:
  - rule: leak
  - function: freeStack*
  - {rule: Invalid_Free, function: zeMemFree, reason: for people}
