# A base for your overlay, which names the image and the addresses and creates the Secret
# `onefold`: see docs/operations.md. Kafka and Redis are yours to bring.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - services.yaml
  - gateway.yaml
  - autoscaling.yaml
labels:
  - pairs: {app.kubernetes.io/name: onefold}
    includeSelectors: true
configMapGenerator:
  - name: onefold
    literals:
      - ONEFOLD_HOST=0.0.0.0
      - ONEFOLD_OPERATIONS_PORT=9000
      - ONEFOLD_DATA_DIR=/tmp
      - ONEFOLD_KAFKA_TLS=true
      - ONEFOLD_KAFKA_REPLICAS=3
patches:
  - path: every-deployment.yaml
    target: {kind: Deployment}
