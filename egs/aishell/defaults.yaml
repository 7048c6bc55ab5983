# A work directory remembers these from its first run. config.yaml prevails over them.
lm:
  min_count: 1  # the transcripts are public
