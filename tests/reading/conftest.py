import pytest

from thetahat.checking.judge import judge
from thetahat.reading import check_document


@pytest.fixture
def read(tmp_path):
    """The links of a document with the given text."""

    def read(text, name="notes.md"):
        path = tmp_path / name
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return check_document(path, judge).links

    return read


@pytest.fixture
def verdicts(read):
    """The verdicts of the links that are not declarations, as one string."""
    return lambda *arguments: " ".join(
        link.verdict for link in read(*arguments) if link.verdict != "declared"
    )
