description: Collects the logs of every node
minIncubateChart: 1
notes:
  - name your log store in its values; until then it discards every record.
