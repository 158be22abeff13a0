import pytest


@pytest.fixture
def play(run):
    """Types lines, which semicolons part, into `play night.yaml`."""

    def play_lines(lines, rules=None, status=0):
        typed = "".join(f"{line.strip()}\n" for line in lines.split(";"))
        return run(f"play night.yaml --seed 1 {f'--rules {rules}' if rules else ''}", status, typed).output

    return play_lines
