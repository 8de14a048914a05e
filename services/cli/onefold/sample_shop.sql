-- 3,000 customers, 900 readers of the newsletter and 2,100 passers-by. Every choice is a hash, so
-- the shop is the same each time. Domains and phone numbers lie in ranges kept for fiction.
SET TimeZone = 'UTC';

CREATE MACRO roll(seed, what, sides) AS (hash(hash(seed) + 1, what) % sides)::INTEGER;
CREATE MACRO chance(seed, what, percent) AS roll(seed, what, 100) < percent;
CREATE MACRO pick(seed, what, items) AS items[1 + roll(seed, what, len(items))];
CREATE MACRO ago(seconds) AS date_trunc('second', now()) - to_seconds(seconds + 60);
CREATE MACRO client_id(device) AS (1000000000 + roll(device, 'id', 999999999)) || '.' || (1700000000 + device);
CREATE MACRO carelessly(text, seed) AS
    CASE roll(seed, 'typing', 25) WHEN 0 THEN upper(text) WHEN 1 THEN text || ' ' ELSE text END;

CREATE TABLE people AS
SELECT
    range AS person,
    range < 3000 AS is_customer,
    range < 3900 AND (range >= 3000 OR chance(range, 'reads', 45)) AS is_reader,
    pick(range, 'first', ['Amelia', 'Oliver', 'Sofia', 'Noah', 'Priya', 'Luca', 'Chloé', 'Omar', 'Mei',
        'Jack', 'Aisha', 'Tomás', 'Freya', 'Kwame', 'Hannah', 'Arjun', 'Isla', 'Mateo', 'Zoë', 'Ethan',
        'Nadia', 'Finn', 'Grace', 'Yusuf']) AS first_name,
    pick(range, 'last', ['Smith', 'Patel', 'Rossi', 'Okafor', 'Jones', 'Nowak', 'Chen', 'García', 'Khan',
        'Murphy', 'Taylor', 'Müller', 'Evans', 'Silva', 'Hughes', 'Ali', 'Walker', 'Dubois']) AS last_name,
    pick(range, 'city', ['London', 'London', 'London', 'Manchester', 'Birmingham', 'Leeds', 'Glasgow',
        'Bristol', 'Edinburgh', 'Cardiff', 'Belfast', 'Brighton']) AS city,
    lower(strip_accents(first_name || '.' || last_name)) || range || '@'
        || pick(range, 'domain', ['example.com', 'example.org', 'example.net']) AS email,
    'CU' || (100000 + range * 7919 % 899981) AS code,
    -- Every fiftieth person shares a phone and a tablet with the one before.
    range - (range % 50 = 1)::INTEGER AS household,
    ['2079460', '1134960', '1614960', '1214960'][1 + household // 1000]
        || lpad((household % 1000)::VARCHAR, 3, '0') AS phone,
    86400 * 2 + roll(range, 'since', 363 * 86400) AS known_for
FROM range(6000);

CREATE TABLE products AS
SELECT
    'SKU-' || (1000 + range) AS sku,
    ['Linen', 'Oak', 'Ceramic', 'Wool', 'Copper', 'Rattan'][1 + range % 6] || ' '
        || ['lamp', 'stool', 'vase', 'throw', 'tray', 'mirror', 'basket', 'shelf'][1 + range // 6] AS name,
    ['Lighting', 'Furniture', 'Decor', 'Textiles', 'Kitchen', 'Decor', 'Storage', 'Furniture'][1 + range // 6] AS category,
    (11.99 + roll(range, 'price', 140))::DECIMAL(8, 2) AS price
FROM range(48);

-- A visit is a session on one device. A sixth of them fall in the last week.
CREATE TABLE visits AS
SELECT
    people.*,
    person * 16 + number AS visit,
    ago(roll(visit, 'when', IF(chance(visit, 'recent', 16), least(known_for, 6 * 86400), known_for)) + 900) AS started,
    is_customer AND chance(visit, 'kiosk', 1) AS at_kiosk,
    client_id(CASE WHEN at_kiosk THEN 99999
                   WHEN person % 50 < 2 AND is_customer AND number = 1 THEN household * 4 + 3
                   ELSE person * 4 + roll(visit, 'device', 1 + roll(person, 'devices', 3)) END) AS client,
    is_customer AND (at_kiosk OR chance(visit, 'signs in', 55)) AS signed_in,
    is_customer AND chance(visit, 'buys', 40) AS buys,
    'SKU-' || (1000 + roll(visit, 'sku', 48)) AS sku
FROM people, range(8) AS numbers(number)
WHERE number <= roll(person, 'visits', IF(is_customer, 8, 2));

-- Forty customers opened a second account with the same address.
CREATE TABLE crm_contacts AS
SELECT
    IF(account = 0, code, 'CU' || (1000000 + person)) AS customer_code,
    first_name,
    last_name,
    IF(chance(person, 'no email', 2), pick(person, 'junk', ['n/a', 'noemail@example.com', '']),
       carelessly(email, person + account)) AS email,
    CASE WHEN chance(person, 'switchboard', 1) THEN '+44 28 9649 6000'
         WHEN NOT chance(person, 'no phone', 25)
             THEN pick(person, 'prefix', ['+44 ', '0', '0044 ']) || phone END AS phone,
    city,
    pick(person, 'tier', ['bronze', 'bronze', 'bronze', 'silver', 'silver', 'gold']) AS loyalty_tier,
    chance(person + account, 'consent', 72) AS marketing_consent,
    ago(known_for) AS created_at,
    ago(roll(person + account, 'updated', known_for)) AS updated_at
FROM people, range(2) AS accounts(account)
WHERE is_customer AND (account = 0 OR person % 75 = 5)
ORDER BY created_at;

CREATE TABLE newsletter_subscribers AS
SELECT
    email AS email_address,
    first_name,
    client_id(person * 4) AS signup_client_id,
    pick(person, 'topic', ['New arrivals', 'Offers', 'Interior ideas']) AS favourite_topic,
    NOT chance(person, 'left', 8) AS marketing_consent,
    ago(roll(person, 'subscribed', known_for)) AS subscribed_at
FROM people
WHERE is_reader
ORDER BY subscribed_at;

-- At the kiosk, staff type the shop's own address.
CREATE TABLE orders AS
SELECT
    'SO-' || (50000 + row_number() OVER (ORDER BY started, visit)) AS order_number,
    IF(signed_in, code, NULL) AS customer_ref,
    IF(at_kiosk, 'till@shop.example', carelessly(email, visit)) AS buyer_email,
    client AS ga_client_id,
    sku,
    1 + roll(visit, 'quantity', 9) // 7 AS quantity,
    (price * quantity)::DECIMAL(10, 2) AS total,
    IF(at_kiosk, 'store', 'web') AS channel,
    pick(visit, 'status', ['delivered', 'delivered', 'delivered', 'shipped', 'returned']) AS status,
    started + INTERVAL 6 MINUTE AS ordered_at
FROM visits JOIN products USING (sku)
WHERE buys
ORDER BY ordered_at;

-- Visitors who refuse cookies have no client id, and a faulty tag sends "undefined" as a user id.
CREATE TABLE ga4_events AS
SELECT
    strftime(started + to_minutes(2 * step), '%Y%m%d') AS event_date,
    epoch_us(started + to_minutes(2 * step)) AS event_timestamp,
    ['session_start', 'view_item', 'add_to_cart', 'purchase'][1 + step] AS event_name,
    [{key: 'page_location',
      value: {string_value: 'https://shop.example/' || ['', 'p/' || lower(sku), 'basket', 'thanks'][1 + step],
              int_value: NULL::BIGINT}},
     {key: 'ga_session_id', value: {string_value: NULL, int_value: epoch(started)::BIGINT}}] AS event_params,
    CASE WHEN signed_in AND step > 0 THEN code WHEN chance(visit, 'faulty tag', 2) THEN 'undefined' END AS user_id,
    IF(NOT signed_in AND chance(visit, 'refuses', 4), NULL, client) AS user_pseudo_id,
    {category: pick(client, 'kind', ['mobile', 'mobile', 'desktop', 'tablet']),
     browser: pick(client, 'browser', ['Chrome', 'Chrome', 'Safari', 'Firefox'])} AS device,
    {country: 'United Kingdom', city: city} AS geo,
    pick(visit, 'medium', ['organic', 'organic', 'cpc', 'email', 'referral', 'direct']) AS traffic_medium
FROM visits, range(4) AS steps(step)
WHERE buys OR step <= 1 + chance(visit, 'basket', 25)::INTEGER
ORDER BY event_timestamp;
