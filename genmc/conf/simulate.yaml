defaults:
  - _self_
  - shared

# This run makes every case whose number is `shard` modulo `shards`: -m 'shard=range(8)' shards=8
shard: 0
shards: 1
