"""A shop small enough to count by hand, as CSV files."""

import csv
from datetime import UTC, datetime, timedelta

CUSTOMERS = 60
STRANGERS = 15  # visitors who never sign in; the last five came only before last week
COUNTER_EMAIL = "counter@corner-shop.example"  # typed in for customers 51 to 60
# Customers 1 and 2 are one person with two accounts.
KNOWN = CUSTOMERS - 1
_CITIES = ("Roma", "Milano", "Torino", "Bari")
_NAMES = ("Anna", "Luca", "Sofia", "Marco", "Elena")


def code(number):
    return f"C{number * 7919:07}"


def email(number):
    return COUNTER_EMAIL if number > 50 else f"person{max(number, 2)}@mail.example"


def cookie(number):
    return f"{1_000_000_007 + number * 104_729}.{1_700_000_000 + number * 613}"


def days_ago(days):
    return f"{datetime.now(UTC) - timedelta(days=days, hours=1):%Y-%m-%d %H:%M:%S}"


def write_table(folder, name, rows):
    with (folder / f"{name}.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)


def customers():
    return [
        {
            "customer_code": code(number),
            "email": email(number),
            "first_name": _NAMES[number % 5],
            "city": _CITIES[number % 4],
            "marketing_consent": number % 3 > 0,
            "updated_at": days_ago(100 + number),
        }
        for number in range(1, CUSTOMERS + 1)
    ]


def orders():
    return [
        {
            "order_number": 5000 + number,
            "buyer": code(1 + number % 40),
            "total": 9.5 + number,
            "ordered_at": days_ago(number % 30),
        }
        for number in range(120)
    ]


def write_shop(folder):
    folder.mkdir()
    write_table(folder, "customers", customers())
    write_table(folder, "orders", orders())
    subscribers = [
        {"email": email(number), "city": "Napoli", "subscribed_at": days_ago(300 + number)}
        for number in range(2, 32)
    ]
    write_table(folder, "newsletter_subscribers", subscribers)
    visits = [
        *[(number, code(1 + number % 30), number % 5) for number in range(45)] * 2,
        *[(100 + number, "", 1 if number < 10 else 20) for number in range(STRANGERS)],
    ]
    events = [
        {"event_time": days_ago(days), "client_id": cookie(device), "user_id": user, "page": "/"}
        for device, user, days in visits
    ]
    write_table(folder, "web_events", events)
    products = [{"product_id": n, "title": f"Item {n}", "price": n + 0.9} for n in range(1, 21)]
    write_table(folder, "products", products)
