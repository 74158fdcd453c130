# Four shards, each with its own instance of the app in the same pod. Needs Kubernetes 1.29 or later.
#
#   kubectl create configmap shakedown --from-file=openapi.yaml --from-file=shakedown.toml
#   kubectl create secret generic shakedown --from-literal=ALICE_PASSWORD=...
#   kubectl apply -f kubernetes.yaml
#   kubectl wait --for=condition=complete --timeout=1h job/shakedown
#   kubectl patch job shakedown-merge -p '{"spec": {"suspend": false}}'
#
# Put in your two images, and the app's port. Empty the volume before the next run, or that one resumes this one.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: shakedown-results
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests:
      storage: 1Gi
---
apiVersion: batch/v1
kind: Job
metadata:
  name: shakedown
spec:
  completionMode: Indexed
  completions: 4
  parallelism: 4
  backoffLimitPerIndex: 2
  template:
    spec:
      restartPolicy: Never
      securityContext:
        fsGroup: 1000
      initContainers:
        - name: app
          image: your-app
          restartPolicy: Always
          startupProbe:
            tcpSocket:
              port: 8080
            periodSeconds: 2
            failureThreshold: 90
      containers:
        - name: shakedown
          image: shakedown
          workingDir: /config
          # Findings are for the merge to judge, and no reason to run a shard again.
          command: [sh, -c]
          args:
            - >-
              shakedown scan openapi.yaml --url http://127.0.0.1:8080 --budget 10m
              --shard auto/4 --resume --out "/results/shards/$JOB_COMPLETION_INDEX" || [ $? -eq 1 ]
          envFrom:
            - secretRef:
                name: shakedown
                optional: true
          volumeMounts:
            - {name: config, mountPath: /config}
            - {name: results, mountPath: /results}
      volumes:
        - name: config
          configMap:
            name: shakedown
        - name: results
          persistentVolumeClaim:
            claimName: shakedown-results
---
apiVersion: batch/v1
kind: Job
metadata:
  name: shakedown-merge
spec:
  suspend: true
  backoffLimit: 0
  template:
    spec:
      restartPolicy: Never
      securityContext:
        fsGroup: 1000
      containers:
        - name: shakedown
          image: shakedown
          workingDir: /config
          args: [merge, /results/shards, --out, /results/merged]
          volumeMounts:
            - {name: config, mountPath: /config}
            - {name: results, mountPath: /results}
      volumes:
        - name: config
          configMap:
            name: shakedown
        - name: results
          persistentVolumeClaim:
            claimName: shakedown-results
