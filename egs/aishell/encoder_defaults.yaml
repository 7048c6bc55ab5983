# For a run with model.encoder. Each speed would be another pass of it over all these hours.
features:
  speeds: [1.0]
