apiVersion: apps/v1
kind: Deployment
metadata:
  name: every-deployment
spec:
  template:
    metadata:
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9000"
    spec:
      serviceAccountName: onefold
      automountServiceAccountToken: false
      enableServiceLinks: false # a Service's variables could pass for ONEFOLD_* settings
      terminationGracePeriodSeconds: 45
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      volumes:
        - name: tmp
          emptyDir: {sizeLimit: 1Gi}
      containers:
        - name: onefold
          image: onefold:0.1.0
          command: [onefold, serve]
          envFrom:
            - configMapRef: {name: onefold}
            - secretRef: {name: onefold}
          ports:
            - {name: operations, containerPort: 9000}
          startupProbe:
            httpGet: {path: /healthz, port: operations}
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /healthz, port: operations}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: operations}
            timeoutSeconds: 5
          resources:
            requests: {cpu: 100m, memory: 256Mi}
            limits: {cpu: "2", memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
