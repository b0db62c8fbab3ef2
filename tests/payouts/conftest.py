from itertools import count

import pytest


@pytest.fixture
def sheet(tmp_path):
    """Writes lines under the header `to,amount,token,reference,memo`, and gives the file."""
    numbers = count()

    def write(*lines, header="to,amount,token,reference,memo"):
        file = tmp_path / f"payout-{next(numbers)}.csv"
        file.write_text("\n".join([header, *lines]) + "\n", encoding="utf-8")
        return file

    return write
