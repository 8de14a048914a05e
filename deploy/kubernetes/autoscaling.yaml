# One analyzer for every two analyses waiting or running. Every replica reports the same total, so
# the metrics adapter must serve it as max(onefold_job_backlog) by (component).
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: onefold-analyzer}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: onefold-analyzer}
  minReplicas: 1
  maxReplicas: 20
  metrics:
    - type: External
      external:
        metric:
          name: onefold_job_backlog
          selector:
            matchLabels: {component: analyzer}
        target: {type: AverageValue, averageValue: "2"}
  behavior:
    scaleDown: {stabilizationWindowSeconds: 600}
