"""Files of applications, and how long `import_applications` takes to store them."""

import csv
import time
from dataclasses import asdict

from openpyxl import Workbook

from tests.benchmarks.installation import installation, print_table, timed_command
from tests.benchmarks.load import fresh_applications

FILES = {"a.csv": 10_000, "b.xlsx": 10_000, "c.csv": 100_000, "d.xlsx": 100_000}


def application_file(path, count, seed):
    rows = [asdict(application) for application in fresh_applications(count, seed)]
    columns = [name for name in rows[0] if name != "fields"]
    table = [columns, *([row[name] for name in columns] for row in rows)]
    if path.suffix == ".xlsx":
        workbook = Workbook(write_only=True)
        sheet = workbook.create_sheet()
        for row in table:
            sheet.append(row)
        workbook.save(path)
    else:
        with path.open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows(table)
    return path


def main():
    rows = []
    with installation(workers=0) as stack:
        stack.feed.stop()  # changes are still captured, and exporting them is timed apart
        for name, count in FILES.items():
            path = application_file(stack.folder / name, count, int(time.time()))
            stored = timed_command(stack, "import_applications", path)
            exported = timed_command(stack, "change_feed", "--once")
            rows.append([f"{count:,} rows, {path.suffix[1:]}", stored, exported])
    print_table(["File", "Validate and store", "Change feed catches up"], rows)


if __name__ == "__main__":
    main()
