import openpyxl
import pytest


@pytest.fixture
def save(tmp_path):
    def save(content):
        if isinstance(content, openpyxl.Workbook):
            content.save(path := tmp_path / "plan.xlsx")
        else:
            path = tmp_path / "plan.csv"
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save
