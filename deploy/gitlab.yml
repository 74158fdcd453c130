# Four shards and their merge. The image must have Shakedown, and whatever runs your app.
shakedown-shard:
  stage: test
  image: $SHAKEDOWN_IMAGE
  parallel: 4
  script:
    - shakedown scan openapi.yaml --budget 10m --shard auto --out "shards/$CI_NODE_INDEX" -- ./start-app || [ $? -eq 1 ]
  artifacts:
    when: always
    paths: [shards]
    exclude: ["shards/*/ca/**"]

shakedown:
  stage: test
  image: $SHAKEDOWN_IMAGE
  needs: [shakedown-shard]
  when: always
  script:
    - shakedown merge shards
  artifacts:
    when: always
    paths: [shakedown-out]
    reports:
      junit: shakedown-out/junit.xml
