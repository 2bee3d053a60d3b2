import gc

# As the command does. At Python's own pace the collector keeps scanning what the stages hold.
gc.set_threshold(50_000, 10, 10)
