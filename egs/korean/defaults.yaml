# A work directory remembers these from its first run. config.yaml prevails over them.
text:
  language: ko
