# Bind it to a Google identity if customers may use the server's own credentials.
apiVersion: v1
kind: ServiceAccount
metadata: {name: onefold}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: onefold-analyzer}
spec:
  selector:
    matchLabels: {app.kubernetes.io/component: analyzer}
  template:
    metadata:
      labels: {app.kubernetes.io/component: analyzer}
    spec:
      containers:
        - name: onefold
          args: [analyzer]
          env:
            - {name: ONEFOLD_JOB_SLOTS, value: "2"}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: onefold-wizard-state}
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/component: wizard-state}
  template:
    metadata:
      labels: {app.kubernetes.io/component: wizard-state}
    spec:
      containers:
        - name: onefold
          args: [wizard-state]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: onefold-schema-registry}
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/component: schema-registry}
  template:
    metadata:
      labels: {app.kubernetes.io/component: schema-registry}
    spec:
      containers:
        - name: onefold
          args: [schema-registry]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: onefold-identity-resolution}
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/component: identity-resolution}
  template:
    metadata:
      labels: {app.kubernetes.io/component: identity-resolution}
    spec:
      containers:
        - name: onefold
          args: [identity-resolution]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: onefold-export-gate}
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/component: export-gate}
  template:
    metadata:
      labels: {app.kubernetes.io/component: export-gate}
    spec:
      containers:
        - name: onefold
          args: [export-gate]
