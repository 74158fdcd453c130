-- Dump of the practice portal's made-up staff
INSERT INTO staff VALUES ('Imke', 1, 'Harbour master');
