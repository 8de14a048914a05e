"""Errors as BigQuery reports them."""

STATUS = {
    "accessDenied": 403, "accessNotConfigured": 403, "billingNotEnabled": 403,
    "quotaExceeded": 403, "rateLimitExceeded": 403, "notFound": 404, "duplicate": 409,
    "conditionNotMet": 412, "backendError": 503, "internalError": 500, "badGateway": 502,
    "authError": 401,
}  # fmt: skip


class Failure(Exception):
    def __init__(self, reason, message=""):
        super().__init__(message)
        self.proto = {"reason": reason, "message": message}
        self.status = STATUS.get(reason, 400)

    def body(self):
        return {"error": {"code": self.status, "message": str(self), "errors": [self.proto]}}


def not_found(kind, project, *names):
    return Failure("notFound", f"Not found: {kind} {project}:{'.'.join(names)}")
