-- Harbour Cafe spent the most on delivered orders (1,530) and Mill Bakery the least (108), but
-- Summit Hotel ordered the most in all, so a query that forgets the status is wrong.
-- Three orders are in progress.
CREATE TABLE customers (id INTEGER PRIMARY KEY, name TEXT, city TEXT);
CREATE TABLE products (id INTEGER PRIMARY KEY, name TEXT, price REAL);
CREATE TABLE orders (
    id INTEGER PRIMARY KEY, customer_id INTEGER REFERENCES customers(id),
    product_id INTEGER REFERENCES products(id), quantity INTEGER,
    total REAL, status TEXT, day TEXT);
INSERT INTO customers VALUES
    (1, 'Corner Books', 'Lyon'), (2, 'Harbour Cafe', 'Porto'), (3, 'Mill Bakery', 'Leeds'),
    (4, 'Summit Hotel', 'Turin');
INSERT INTO products VALUES
    (1, 'Espresso machine', 650), (2, 'Grinder', 230), (3, 'Kettle', 45), (4, 'Coffee beans', 18);
INSERT INTO orders (customer_id, product_id, quantity, status, day) VALUES
    (1, 3, 2, 'delivered', '2026-01-12'), (2, 1, 2, 'delivered', '2026-01-20'),
    (4, 1, 3, 'cancelled', '2026-02-02'), (3, 4, 6, 'delivered', '2026-02-14'),
    (4, 2, 2, 'delivered', '2026-03-01'), (2, 2, 1, 'delivered', '2026-03-09'),
    (1, 2, 1, 'delivered', '2026-03-22'), (4, 3, 4, 'delivered', '2026-04-05'),
    (3, 1, 1, 'in progress', '2026-04-18'), (4, 4, 20, 'in progress', '2026-04-21'),
    (2, 4, 10, 'in progress', '2026-04-25'), (1, 4, 3, 'cancelled', '2026-04-27');
UPDATE orders SET total = quantity * (SELECT price FROM products WHERE id = product_id);
