apiVersion: apps/v1
kind: Deployment
metadata: {name: onefold-gateway}
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/component: gateway}
  template:
    metadata:
      labels: {app.kubernetes.io/component: gateway}
    spec:
      containers:
        - name: onefold
          args: [gateway]
          ports:
            - {name: http, containerPort: 8000}
          lifecycle:
            preStop:
              sleep: {seconds: 5} # until the Service has stopped sending it requests
---
apiVersion: v1
kind: Service
metadata: {name: onefold-gateway}
spec:
  selector: {app.kubernetes.io/component: gateway}
  ports:
    - {name: http, port: 80, targetPort: http}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: onefold-gateway}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/component: gateway}
