"""The two kinds of trouble that are not bugs, split by who can mend them."""


class UnusableInput(Exception):
    """A file, request or setting is wrong, and trying again will not help. The message names the cause."""


class Unavailable(Exception):
    """Overload or storage trouble: nothing was kept, and the same request may succeed later."""


def first_cause(error: BaseException) -> BaseException:
    while earlier := error.__cause__ or error.__context__:
        error = earlier
    return error
