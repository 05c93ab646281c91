//! Several gateways in front of one database.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::thread;
use std::time::Instant;

use balance_tests::{find, setting};
use rust_decimal::Decimal;
use serde_json::{Value, json};

use crate::mcp::Gateway;
use crate::program::Program;

const CLIENTS: usize = 6;

/// Passes a call that got no answer to the next gateway, as a load balancer does.
struct Balancer {
    gateways: [(Gateway, AtomicBool); 3],
}

impl Balancer {
    fn call(&self, first: usize, key: &str, tool: &str, arguments: Value) -> Value {
        for (gateway, is_gone) in self.gateways.iter().cycle().skip(first % 3).take(3) {
            if is_gone.load(Relaxed) {
                continue;
            }
            let response = gateway.call(key, tool, arguments.clone());
            let Some((_, body)) = response.split_once("\r\n\r\n") else {
                is_gone.store(true, Relaxed);
                continue;
            };
            let result =
                body.parse::<Value>().expect(&response)["result"]["structuredContent"].take();
            assert!(result.is_object(), "{response}");
            return result;
        }
        panic!("no gateway answers");
    }
}

#[test]
fn three_gateways_keep_one_book_exact_while_one_of_them_stops() {
    let rounds: usize = setting("GATEWAY_ROUNDS", 20);
    let (mut program, _) = Program::with_book();
    let keys = [(); CLIENTS].map(|()| program.text("key create --scope write --approval client"));
    program.set("BALANCE_DATABASE_URL", &program.text("db url"));
    let start = |()| (Gateway::start(&program, "--rate-limit 0"), AtomicBool::new(false));
    let balancer = Balancer { gateways: [(); 3].map(start) };
    program.variables.clear();

    let (sales, posts, started) = (AtomicUsize::new(0), CLIENTS * rounds, Instant::now());
    let sell = |key: &str| {
        // Each sale has an amount of its own, so a lost one and a doubled one cannot cancel out.
        let cents = sales.fetch_add(1, Relaxed) + 1;
        if cents == posts / 2 {
            balancer.gateways[0].0.terminate();
        }
        let amount = Decimal::new(cents as i64, 2).to_string();
        let sale = json!({"kind": "income", "date": "2026-03-02", "amount": amount, "account": "Bank", "category": "Sales"});
        let preview = balancer.call(cents, key, "record_transaction", sale);
        let approval = json!({"proposal": preview["proposal"], "summary": preview["summary"]});
        assert_eq!(balancer.call(cents + 1, key, "confirm", approval)["status"], "applied");
        assert_eq!(balancer.call(cents + 2, key, "trial_balance", json!({}))["balanced"], true);
    };
    thread::scope(|scope| {
        for key in &keys {
            scope.spawn(|| (0..rounds).for_each(|_| sell(key)));
        }
    });
    println!("{} calls in {:.2?}", 3 * posts, started.elapsed());

    let gone = balancer.gateways.each_ref().map(|(_, is_gone)| is_gone.load(Relaxed));
    assert_eq!(gone, [true, false, false]);
    for (gateway, _) in balancer.gateways {
        assert!(gateway.stop().contains("confirm"));
    }
    let entries = program.sql("SELECT count(*), count(DISTINCT amount) FROM balance.entries");
    assert_eq!(entries, format!("{posts}|{posts}"));
    let total = Decimal::new((posts * (posts + 1) / 2) as i64, 2).to_string();
    let accounts = program.result("call list_accounts");
    find(&accounts["accounts"], json!({"name": "Assets:Bank", "balances": {"EUR": total}}));
    assert_eq!(program.result("call verify_book")["ok"], true);
    let audited = program.sql(
        "SELECT tool, outcome, count(*) FROM balance.audit_log
         WHERE credential_id IN (SELECT id FROM balance.all_keys() WHERE kind = 'assistant')
         GROUP BY 1, 2 ORDER BY 1",
    );
    assert_eq!(
        audited,
        format!(
            "confirm|applied|{posts}\nrecord_transaction|preview|{posts}\ntrial_balance|ok|{posts}"
        )
    );
}
