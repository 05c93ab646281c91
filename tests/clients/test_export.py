"""Exports, as hledger, Beancount and spreadsheet libraries read them."""

import csv
import io
import json
import os
import subprocess
import sys
import unittest
from collections import defaultdict
from decimal import Decimal
from pathlib import Path

import openpyxl
from beancount import loader
from beancount.core import data

from books import Books

ACCOUNTS = [
    "Ausgaben:Essen & Trinken",
    "Ausgaben:Essen, Trinken",
    "Ausgaben:Essen-Trinken",
    "Ausgaben:übrige ß:2026",
    "Ausgaben:食費",
    "Ausgaben:🍕",
    "Ausgaben:a ; type: A",
    "Ausgaben:Ⅷ ½ क्षि",
    "Expenses",
    "Expenses:Expenses",
    "(virtual)",
    "[balanced]",
    "* starred",
    "; comment",
    "=SUM(A1)",
]
PAYEES = [
    "=1+1",
    "+49 30 1234",
    "@cmd",
    "\t=1+1",
    'a";=1+1',
    'say "hi" \\',
    "(unclosed",
    "* x | y ; date: never",
    "x\n    Vermögen:Girokonto  1 EUR\n\ninclude /missing",
    "<b>&amp;\x01_x0041_",
]
UNITS = {"BRK.B": 4, "7203": 0, "X7203": 0, "V": 0, "TRUE": 2, "A-": 1, "BTC": 8}


class Export(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.books = books = Books()
        cls.addClassCleanup(books.close)
        books.run("init", "--book", 'Bü"cher', "--currency", "EUR", "--chart", "empty")
        cls.call("create_book", name="Haushalt", currency="EUR", chart="household", language="de")
        for index, name in enumerate(ACCOUNTS):
            cls.write("save_account", name=name, type="expense")
            cls.post(name, "Vermögen:Girokonto", f"1{index}00.10", "EUR", PAYEES[index % 10])
        for unit, places in UNITS.items():
            name = f"Vermögen:Depot:{unit}"
            cls.write("save_account", name=name, type="asset", currency=unit, places=places)
            cls.post(name, "Anfangsbestände", str(1000 + Decimal(1).scaleb(-places)), unit, None)
        cls.post("Reisen", "Anfangsbestände", "1.234", "KWD", None)
        cls.post("Reisen", "Anfangsbestände", "999999999999999.99", "USD", None)
        bill = {"date": "2026-03-02", "account": "Girokonto", "category": "Reisen"}
        cls.write("record_transaction", kind="expense", amount="119", tax_rate="19", **bill)
        abroad = {"amount": "3000", "currency": "JPY", "to_amount": "18.50"}
        trip = cls.write("record_transaction", kind="expense", **abroad, **bill)
        cls.write("correct_entry", entry=trip["entry"]["id"], memo="Tokyo")
        rows = cls.call("trial_balance", book="Haushalt")["rows"]
        cls.balances = summed(
            (row["account"], row["currency"], net(row["debit"], row["credit"])) for row in rows
        )

    @classmethod
    def call(cls, tool, /, **arguments):
        return cls.books.run("call", tool, json.dumps(arguments), "--yes")

    @classmethod
    def write(cls, tool, /, **arguments):
        return cls.call(tool, book="Haushalt", **arguments)["effect"]

    @classmethod
    def post(cls, debit, credit, amount, currency, text):
        lines = [
            {"account": debit, "amount": amount, "currency": currency},
            {"account": credit, "amount": f"-{amount}", "currency": currency},
        ]
        cls.write("post_entry", date="2026-03-01", lines=lines, payee=text, memo=text)

    def export(self, extension, format, book="Haushalt"):
        path = Path(self.books.folder.name, f"book.{extension}")
        self.books.run("export", "--format", format, "--book", book, "--output", str(path))
        return path

    def test_hledger_finds_the_same_balances(self):
        path = self.export("journal", "hledger")
        hledger(path, "check", "--strict", "ordereddates")
        rows = csv.DictReader(io.StringIO(hledger(path, "print", "-O", "csv")))
        found = summed((row["account"], row["commodity"], Decimal(row["amount"])) for row in rows)
        renamed = {
            (("_" if name[0] in "([*;" else "") + name.replace(";", ","), unit): amount
            for (name, unit), amount in self.balances.items()
        }
        self.assertEqual(found, renamed)
        self.assertIn("Vermögen:Girokonto", hledger(path, "balancesheet"))
        self.assertIn("Ausgaben:a , type", hledger(path, "incomestatement"))

    def test_beancount_finds_the_same_balances(self):
        path = self.export("beancount", "beancount")
        subprocess.run([Path(sys.executable).with_name("bean-check"), path], check=True)
        entries, errors, _ = loader.load_file(str(path))
        self.assertEqual(errors, [])
        own = {}
        for entry in entries:
            if isinstance(entry, data.Open | data.Commodity):
                own[entry[2]] = entry.meta.get("name", entry[2])
        transactions = list(data.filter_txns(entries))
        found = summed(
            (own[line.account], own[line.units.currency], line.units.number)
            for entry in transactions
            for line in entry.postings
        )
        self.assertEqual(found, self.balances)
        self.assertIn('say "hi" \\', [entry.payee for entry in transactions])

    def test_set_and_implied_prices_give_the_same_net_worth(self):
        self.call("create_book", name="Abroad", currency="EUR", chart="household")

        def write(tool, **arguments):
            self.call(tool, book="Abroad", **arguments)

        for currency, amount in [("USD", "1250"), ("JPY", "160000")]:
            write("save_account", name=f"Assets:{currency}", type="asset", currency=currency)
            sides = {"account": "Checking", "to_account": currency, "to_amount": amount}
            write("record_transaction", kind="transfer", date="2026-01-05", amount="1000", **sides)
        price = {"date": "2026-02-01", "commodity": "EUR", "price": "1.00", "currency": "USD"}
        write("set_prices", prices=[price])
        path = self.export("journal", "hledger", "Abroad")
        for day, worth in [("2026-01-31", "0.00"), ("2026-02-28", "250.00")]:
            self.assertEqual(self.call("net_worth", book="Abroad", as_of=day)["net_worth"], worth)
            valued = hledger(path, "balance", "Assets", f"--value={day},EUR", "-O", "csv")
            total = list(csv.reader(io.StringIO(valued)))[-1][1]
            self.assertEqual(Decimal(total.removesuffix("EUR")), Decimal(worth))
        entries, errors, _ = loader.load_file(str(self.export("bean", "beancount", "Abroad")))
        self.assertEqual((errors, sum(isinstance(one, data.Price) for one in entries)), ([], 3))

    def test_an_empty_book_is_a_valid_file(self):
        hledger(self.export("journal", "hledger", 'Bü"cher'), "check", "--strict")
        path = self.export("beancount", "beancount", 'Bü"cher')
        self.assertEqual(loader.load_file(str(path))[1], [])

    def test_no_cell_of_the_csv_is_a_formula_at_any_separator(self):
        text = self.export("csv", "csv").read_text("utf-8-sig")
        for separator in ",;\t":
            for row in csv.reader(io.StringIO(text), delimiter=separator):
                formulas = [cell for cell in row if cell.strip().startswith(tuple("=+-@"))]
                self.assertEqual(formulas, [])
        rows = list(csv.DictReader(io.StringIO(text)))
        self.assertIn("'=1+1", [row["payee"] for row in rows])
        self.assertEqual(sorted(from_table(rows).values()), sorted(self.balances.values()))

    def test_the_workbook_has_exact_numbers_and_no_formula(self):
        workbook = openpyxl.load_workbook(self.export("xlsx", "xlsx"))
        for name in ["Balances", "Journal"]:
            header, *rows = workbook[name].values
            table = [dict(zip(header, row, strict=True)) for row in rows]
            self.assertEqual(from_table(table), self.balances)
        cells = [cell for sheet in workbook for row in sheet.rows for cell in row]
        self.assertEqual([cell for cell in cells if cell.data_type == "f"], [])
        self.assertIn("=1+1", [cell.value for cell in cells])
        self.assertEqual([workbook["Journal"][at].data_type for at in ["B2", "D2"]], ["d", "n"])


def hledger(path, *arguments):
    command = ["hledger", "-f", path, *arguments]
    environment = {"LC_ALL": "C.UTF-8", "PATH": os.environ["PATH"]}
    return subprocess.check_output(command, env=environment, encoding="utf-8")


def net(debit, credit):
    return Decimal(str(debit or 0)) - Decimal(str(credit or 0))


def from_table(rows):
    return summed(
        (row["account"], row["currency"], net(row["debit"], row["credit"])) for row in rows
    )


def summed(lines):
    sums = defaultdict(Decimal)
    for account, unit, amount in lines:
        sums[account, unit] += amount
    return {key: amount for key, amount in sums.items() if amount}
