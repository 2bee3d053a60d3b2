"""The pipeline that is reserved for `seamwatch canary`. No config applies to it, and no shipped alert reads it."""

from seamwatch.config.contracts import Contract, EdgeContract

PIPELINE = "seamwatch-canary"
SENDER, RECEIVER, FIELD = "intake", "payment", "currency"

CONTRACT = Contract(pipeline=PIPELINE, edges=(EdgeContract(sender=SENDER, receiver=RECEIVER, needs=(FIELD,)),))
