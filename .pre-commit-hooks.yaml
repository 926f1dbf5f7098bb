- id: rewardaudit-diff
  name: rewardaudit diff
  description: Refuse a commit that makes a reward worse. Give the reward and its tasks as `args`.
  entry: rewardaudit diff HEAD
  language: python
  pass_filenames: false
  require_serial: true
  files: \.(py|toml|ya?ml)$
