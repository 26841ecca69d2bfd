import pytest
from hypothesis import settings

from tests.support.environment import CORPUS, require

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def corpus():
    require(CORPUS.is_dir(), f"the corpus of public files in {CORPUS} (set DICEBRIDGE_CORPUS)")
    return CORPUS
