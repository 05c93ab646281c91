"""An assistant keeps a month of books: import, categorize, report, reconcile, lock."""

import os
import unittest
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

from books import PROJECT, Books

BANK = "Assets:Bank"


@dataclass
class Statement:
    path: Path
    currency: str
    rows: int
    sum: str
    closing_balance: str
    # Before its first row, and after its last.
    opened: str
    closed: str


def real(name):
    folder = os.environ.get("BALANCE_STATEMENTS")
    if not folder:
        raise unittest.SkipTest("BALANCE_STATEMENTS is not set")
    return Path(folder, name)


class Month(unittest.IsolatedAsyncioTestCase):
    @classmethod
    def setUpClass(cls):
        cls.books = Books()
        cls.addClassCleanup(cls.books.close)

    async def test_the_sample_statement(self):
        path = PROJECT / "gateway/src/cli/demo_statement.csv"
        await self.keep(Statement(path, "EUR", 8, "1594.50", "4094.50", "2026-02-28", "2026-03-31"))

    async def test_credit_mutuel_ofx(self):
        path = real("ofx/fr_credit_mutuel.ofx")
        statement = Statement(path, "EUR", 42, "-13491.59", "10000.00", "2016-05-31", "2016-06-30")
        await self.keep(statement)

    async def test_lloyds_csv(self):
        path = real("csv/uk_lloyds.csv")
        await self.keep(
            Statement(path, "GBP", 22, "3941.90", "26300.89", "2016-12-31", "2017-05-31")
        )

    async def keep(self, statement):
        for transport, mode in [("stdio", "auto"), ("stdio", "legacy"), ("http", "auto")]:
            with self.subTest(transport=transport, mode=mode):
                key = self.books.new_book(statement.currency)
                folder = statement.path.parent
                file = {"path": statement.path.name}
                if transport == "http":
                    file = {"content": statement.path.read_text(errors="replace")}
                async with self.books.connect(key, transport, mode, "accept", folder) as assistant:
                    await self.import_twice(assistant, statement, file)
                    await self.categorize(assistant, statement)
                    await self.close(assistant, statement)

    async def import_twice(self, assistant, statement, file):
        await assistant.write(
            "save_account",
            name=BANK,
            type="asset",
            currency=statement.currency,
            opening_balance=str(Decimal(statement.closing_balance) - Decimal(statement.sum)),
            opening_date=statement.opened,
        )
        first = await assistant.write("import_statement", account=BANK, **file)
        self.assertEqual(
            (first["rows"], first["new"], first["sum"]),
            (statement.rows, statement.rows, statement.sum),
        )
        second = await assistant.write("import_statement", account=BANK, **file)
        self.assertEqual((second["new"], second["duplicates"]), (0, statement.rows))

    async def categorize(self, assistant, statement):
        await assistant.write("save_account", name="Income:Received", type="income")
        await assistant.write("save_account", name="Expenses:Spent", type="expense")
        found = await assistant.read("search_bank_transactions", status="uncategorized")
        self.assertEqual(found["total"], statement.rows)
        items = [
            {
                "transaction": row["id"],
                "account": "Spent" if Decimal(row["amount"]) < 0 else "Received",
            }
            for row in found["transactions"]
        ]
        done = await assistant.write("categorize_transactions", items=items)
        self.assertEqual(done["count"], statement.rows)

    async def close(self, assistant, statement):
        period = {"from": statement.opened, "to": statement.closed}
        income = await assistant.read("income_statement", **period)
        self.assertEqual(income["net_income"], statement.sum)
        sheet = await assistant.read("balance_sheet", as_of=statement.closed)
        self.assertEqual(sheet["total_assets"], statement.closing_balance)
        self.assertEqual(sheet["total_equity"], statement.closing_balance)

        reconciled = await assistant.write(
            "reconcile_account",
            account=BANK,
            date=statement.closed,
            closing_balance=statement.closing_balance,
        )
        self.assertEqual(reconciled["difference"], "0.00")
        locked = await assistant.write("lock_period", through=statement.closed)
        self.assertEqual(locked["locked_through"], statement.closed)

        lines = [{"account": "Spent", "amount": "1.00"}, {"account": BANK, "amount": "-1.00"}]
        late = await assistant.refusal("post_entry", date=statement.closed, lines=lines)
        self.assertEqual(late["code"], "period_locked")
        self.assertTrue((await assistant.read("verify_book"))["ok"])
        self.assertEqual(len(assistant.questions), 8, "the person is asked about every write")
