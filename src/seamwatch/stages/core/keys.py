"""The keys of traces and sessions. Two tenants may use the same id."""


def scoped(tenant: str, name: str) -> str:
    return f"{tenant}\0{name}"


def unscoped(key: str) -> str:
    return key.partition("\0")[2]
