"""Time and memory to load a CSV file: python benchmarks/tables.py [ROWS]. POSIX only."""

import os
import random
import resource
import sys
import tempfile
import time
from pathlib import Path

from reactloop.sql.spreadsheets import as_database


def row(number: int) -> str:
    """Return one made-up order as a line of CSV."""
    day = f"20{random.randint(10, 25)}-{random.randint(1, 12):02}-{random.randint(1, 28):02}"
    city = random.choice(["Lyon", "Porto", "Leeds", "Málaga"])
    name = "".join(random.choices("abcdefghijklmnopqrstuvwxyz", k=9))
    price, paid = random.random() * 100, random.random() * 9000
    return f'{number},{name},{city},{day},{price:.2f},"${paid:,.2f}"\n'


if __name__ == "__main__":
    random.seed(0)
    rows = int(sys.argv[1]) if sys.argv[1:] else 1_000_000
    with tempfile.TemporaryDirectory() as folder:
        os.environ["REACT_HOME"] = folder
        path = Path(folder, "orders.csv")
        with path.open("w", encoding="utf-8") as file:
            file.write("id,name,city,day,price,paid\n")
            file.writelines(map(row, range(rows)))
        start = time.process_time()
        as_database(path)
        seconds = time.process_time() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    megabytes = peak / (2**20 if sys.platform == "darwin" else 2**10)
    print(f"{rows:,} rows: {seconds:.1f} s of CPU, {megabytes:.0f} MB at the peak")
