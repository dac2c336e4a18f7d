import pytest

from cnnap.synthetic.letters import draw_letter


@pytest.fixture(scope="package")
def ink():
    return draw_letter(0, 500, 420, top=20)
