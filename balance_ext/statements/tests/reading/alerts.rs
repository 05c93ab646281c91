use crate::{check, descriptions, plain};

pub fn mail(id: &str, headers: &str, body: &str) -> String {
    format!(
        "From bank@example.com Tue Jan 14 18:00:00 2025\nFrom: bank@example.com\nDate: Tue, 14 Jan 2025 18:00:0{id} -0500\nMessage-ID: <{id}@example.com>\nSubject: Alert\n{headers}\n{body}\n\n"
    )
}

#[test]
#[rustfmt::skip]
fn reads_pasted_alerts() {
    check(&[
        ("English", "USD", "A purchase of $1,204.50 at SHOP was made on Jan 13, 2025. Never share your one-time code.", "01-13 -1204.50 pending"),
        ("German", "EUR", "Gutschrift über 1.204,50 EUR am 13.01.2025. Ihr Kontostand beträgt 2.000,00 EUR.", "01-13 1204.50 pending; ? to 2000.00"),
        ("Czech, with commas", "CZK", "Platba kartou 1 204,50 Kč, 13.01.2025, OBCHOD.", "01-13 -1204.50 pending"),
        ("French", "EUR", "Paiement par carte de 4,50 € chez MAGASIN le 13/01/2025.", "01-13 -4.50 pending"),
        ("Spanish", "EUR", "Compra de 4,50 EUR en TIENDA el 13/01/2025.", "01-13 -4.50 pending"),
        ("Japanese", "JPY", "カードご利用のお知らせ\n利用日：2025/01/13\n利用先：商店\n利用金額：1,280円", "01-13 -1280 pending"),
        ("debited here, credited there", "INR", "Rs.450.00 debited from A/c XX1234 on 13-01-25 and credited to SHOP.", "01-13 -450.00 pending"),
        ("a refund", "USD card", "Your purchase at SHOP was refunded: $4.50 on 01/13/2025.", "01-13 4.50 pending"),
        ("a threshold", "USD", "A charge over $1.00 was made on 01/13/2025.\nAmount: $4.50", "01-13 -4.50 pending"),
        ("a converted amount", "USD", "You spent EUR 4.00 ($4.50) at SHOP on 01/13/2025.", "01-13 -4.50 pending"),
        ("two alerts", "GBP", "You spent £4.50 at Shop on 13 Jan 2025.\nYou received £9 from Client on 14 Jan 2025.", "01-13 -4.50 pending, 01-14 9.00 pending"),
        ("a sum told twice", "USD", "Your $4.50 purchase\n\nYou spent $4.50 at SHOP on 01/13/2025.", "01-13 -4.50 pending"),
        ("a decline", "USD", "Your purchase of $4.50 at SHOP was declined.", ""),
        ("a code", "USD", "482913 is your verification code for a purchase of $4.50 at SHOP.", ""),
        ("a reminder", "USD", "Your payment of $4.50 is due on 01/13/2025.", ""),
        ("another currency", "USD", "You spent €4.50 at SHOP.", "!WrongCurrency \"EUR\""),
        ("no direction", "USD", "Activity of $4.50.", "!Ambiguous \"sign\""),
    ]);
}

#[test]
#[rustfmt::skip]
fn reads_mail() {
    let spent = "You spent $4.50 at SHOP.";
    let html = "<style>a{b:1px}</style><table><tr><td>Card transaction</td></tr><tr><td>Merchant</td><td>SHOP</td></tr><tr><td>Amount</td><td>&#36;4.50</td></tr></table>";
    let cards = mail("1", "", "You spent $1 with your card ending in 1111.") + &mail("2", "", "You spent $2 with your card ending in 2222.");
    check(&[
        ("the day it was sent", "USD", &mail("1", "", spent), "01-14 -4.50 pending"),
        ("the nearer reading of its date", "USD", &mail("1", "", "You spent $4.50 on 12/01/2025."), "01-12 -4.50 pending"),
        ("HTML", "USD", &mail("1", "Content-Type: text/html\n", html), "01-14 -4.50 pending"),
        ("a repeat", "USD", &mail("1", "", spent).repeat(2), "01-14 -4.50 pending"),
        ("two equal purchases", "USD", &(mail("1", "", spent) + &mail("2", "", spent)), "01-14 -4.50 pending, 01-14 -4.50 pending"),
        ("other mail", "USD", &(mail("1", "", spent) + &mail("2", "", "Lunch is $5 today.")), "01-14 -4.50 pending"),
        ("two cards", "USD", &cards, "!Ambiguous \"1111\", \"2222\""),
    ]);
}

#[test]
fn a_message_sent_again_keeps_its_bank_id() {
    let id = |text: &str| plain("USD", text).unwrap().rows[0].bank_id.clone().unwrap();
    let first = mail("1", "", "You spent $4.50 at SHOP.");
    assert_eq!(id(&first), id(&first.replace("<1@", "<2@").replace('\n', "\r\n")));
    assert_ne!(id(&first), id(&first.replace("18:00:01", "18:00:02")));
    assert_ne!(id(&first), id(&first.replace("SHOP", "CAFE")));
    assert_eq!(id(&first.replace("Date:", "X-Date:")), "1@example.com");
}

#[test]
#[rustfmt::skip]
fn finds_the_other_party() {
    for (body, payee) in [
        ("A charge above your limit of $1.00 was made. Amount: $23.10. Merchant: TARGET. Call us if it was not you.", "TARGET"),
        ("You made a purchase.\nMerchant: ST. MARY CAFE. Amount: $23.10.", "ST. MARY CAFE"),
        ("You spent $23.10.\nMerchant: ACME INC. STORE", "ACME INC. STORE"),
        ("Example Client sent you $75.00", "Example Client"),
        ("Good news: Example B. Client has sent you $75.00 from Example Bank.", "Example B. Client"),
    ] {
        assert_eq!(plain("USD", &mail("1", "", body)).unwrap().rows[0].payee.as_deref(), Some(payee));
    }
}

#[test]
fn a_charset_is_applied_once() {
    let latin = "Content-Type: text/plain; charset=iso-8859-1\nContent-Transfer-Encoding:";
    let encoded =
        mail("1", &format!("{latin} quoted-printable\n"), "Kartenzahlung 4,50 EUR bei B=E4ckerei.");
    let decoded = mail("2", &format!("{latin} 8bit\n"), "Kartenzahlung 4,50 EUR bei Bäckerei.");
    assert_eq!(descriptions("EUR", &(encoded + &decoded)), ["Bäckerei", "Bäckerei"]);
}
