INSERT INTO crate (label, grade, price, packed_on) VALUES
  ('Tea', 'STANDARD', 12.50, '2024-01-31'),
  ('Glassware', 'FRAGILE', 240.00, '2024-02-29'),
  ('Paint', 'HAZARDOUS', 75.25, '2024-03-15');
INSERT INTO crate_item (id, crate_id, name, quantity) VALUES
  (1, 1, 'Assam', 20), (2, 1, 'Sencha', 10), (3, 2, 'Tumbler', 48);

INSERT INTO permit (holder, grade, clearance, fee, issued_on) VALUES ('Ada', 'STANDARD', 1, 5.00, '2023-06-01');

INSERT INTO carrier (name, country) VALUES ('Tortoise Freight', 'GB');
INSERT INTO route (carrier_id, kilometres) VALUES (1, 120);
INSERT INTO shipment (route_id, status, sent_on) VALUES (1, 'delivered', '2024-04-02');

INSERT INTO dock (name, closed_on) VALUES ('South Pier', NULL), ('Old Wharf', '2019-12-31');
INSERT INTO booking (dock_id, tonnes) VALUES (1, 300);
INSERT INTO charter (dock_id, vessel) VALUES (2, 'SS Heron');

INSERT INTO voucher (code) VALUES ('q7Zk-41xw-Tm9c-e2Rb');

INSERT INTO aisle (purpose) VALUES ('dry goods');
INSERT INTO shelf (aisle_id, boxes, kilograms) VALUES (1, 12, 96);
