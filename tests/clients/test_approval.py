"""Only the person's answer, given through the client or the command line, applies a write."""

import unittest

from mcp import MCPError, types

from books import Books

# An older client cannot be asked over stateless HTTP.
CAN_ASK = [("stdio", "auto"), ("stdio", "legacy"), ("http", "auto")]
EVERY_CLIENT = [*CAN_ASK, ("http", "legacy")]


async def propose(assistant, name="Assets:Savings"):
    return (await assistant.read("save_account", name=name, type="asset"))["proposal"]


async def is_applied(assistant):
    accounts = (await assistant.read("list_accounts"))["accounts"]
    return any(account["name"] == "Assets:Savings" for account in accounts)


class Approval(unittest.IsolatedAsyncioTestCase):
    @classmethod
    def setUpClass(cls):
        cls.books = Books()
        cls.addClassCleanup(cls.books.close)

    def connect(self, transport, mode, reply):
        return self.books.connect(self.books.new_book("EUR"), transport, mode, reply)

    async def test_a_decline_is_final(self):
        for client in CAN_ASK:
            with self.subTest(client):
                async with self.connect(*client, "decline") as assistant:
                    proposal = await propose(assistant)
                    await assistant.refusal("confirm", proposal=proposal)
                    await assistant.refusal("confirm", proposal=proposal)
                    self.assertEqual(len(assistant.questions), 1)
                    self.assertIn("Assets:Savings", assistant.questions[0])
                    self.assertRaises(RuntimeError, self.books.run, "approve", proposal)
                    self.assertFalse(await is_applied(assistant))

    async def test_an_unanswered_question_leaves_it_to_the_command_line(self):
        cases = [(*client, reply) for client in EVERY_CLIENT for reply in ("cancel", None)]
        for case in [*cases, ("http", "legacy", "accept")]:
            with self.subTest(case):
                async with self.connect(*case) as assistant:
                    proposal = await propose(assistant)
                    error = await assistant.refusal("confirm", proposal=proposal)
                    self.assertEqual(error["code"], "approval_required")
                    self.assertIn("balance approve", error["hint"])
                    self.assertNotIn("question", error)
                    self.assertFalse(await is_applied(assistant))

                    self.books.run("approve", proposal)
                    self.assertTrue(await is_applied(assistant))
                    later = await assistant.read("confirm", proposal=proposal)
                    self.assertEqual(later["status"], "applied")

    async def test_arguments_cannot_answer(self):
        async with self.connect("stdio", "auto", None) as assistant:
            proposal = await propose(assistant)
            error = await assistant.refusal("confirm", proposal=proposal, answer="accept")
            self.assertEqual(error["code"], "invalid_argument")
            self.assertFalse(await is_applied(assistant))

    async def test_an_answer_holds_for_its_own_question_on_any_gateway(self):
        key = self.books.new_book("EUR")
        async with (
            self.books.connect(key, "stdio", "auto", "cancel") as first,
            self.books.connect(key, "http", "auto", "cancel") as second,
        ):
            other = {"proposal": await propose(first, "Assets:Other")}
            savings = {"proposal": await propose(first)}

            async def confirm(assistant, arguments, **retry):
                session = assistant.client.session
                return await session.call_tool(
                    "confirm", arguments, allow_input_required=True, **retry
                )

            asked = await confirm(first, savings)
            accept = {name: types.ElicitResult(action="accept") for name in asked.input_requests}
            answered = {"input_responses": accept, "request_state": asked.request_state}

            unasked = await confirm(second, savings, input_responses=accept)
            self.assertIsInstance(unasked, types.InputRequiredResult)
            self.assertTrue((await confirm(second, other, **answered)).is_error)
            self.assertFalse(await is_applied(second))
            self.assertFalse((await confirm(second, savings, **answered)).is_error)
            self.assertTrue(await is_applied(second))

    async def test_tools_are_listed_and_an_unknown_one_is_a_protocol_error(self):
        for client in EVERY_CLIENT:
            with self.subTest(client):
                async with self.connect(*client, None) as assistant:
                    tools = {
                        tool.name: tool for tool in (await assistant.client.list_tools()).tools
                    }
                    self.assertTrue(tools["balance_sheet"].annotations.read_only_hint)
                    self.assertFalse(tools["confirm"].annotations.read_only_hint)
                    self.assertLess(len(assistant.client.instructions), 2000)
                    with self.assertRaises(MCPError) as raised:
                        await assistant.client.call_tool("approve", {})
                    self.assertEqual(raised.exception.code, types.INVALID_PARAMS)
