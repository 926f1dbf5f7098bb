import pytest
from biases.stand_ins import in_process


@pytest.fixture
def direct():
    with in_process():
        yield
