"""The errors that users see. Each message is one line that names the cause."""


class FermiError(Exception):
    """Something failed that the caller could not have known beforehand. Exit status 1."""


class InputError(FermiError, ValueError):
    """The call was wrong: a bad question, unit, setting or name. Exit status 2."""


class SetupError(InputError):
    """A file or model that the call names would fail every question, so a long run stops."""


class FileTakenError(InputError):
    """An output would replace a file, and the user has not asked for that."""


class ModelError(FermiError):
    """The model could not be loaded or reached."""


class RequestError(ModelError):
    """One request to a server was lost. Others may succeed, and so may this one later."""


class FilteredError(ModelError):
    """A server's content filter refused the question, and would again."""


class NoAnswerError(FermiError):
    """The method ran, and found no figure to give."""


class NotInFilesError(NoAnswerError):
    """The question is about the user's files, and they do not hold what it needs."""
