-- Words in braces differ by engine. Dialect.java spells them.

CREATE TABLE crate (
  id BIGINT {identity} PRIMARY KEY,
  label VARCHAR(40) NOT NULL UNIQUE,
  grade {grade} NOT NULL,
  price DECIMAL(6, 2) NOT NULL CHECK (price > 0),
  packed_on DATE NOT NULL
);
CREATE SEQUENCE item_ids START WITH 100;
CREATE TABLE crate_item (
  id BIGINT PRIMARY KEY,
  crate_id BIGINT NOT NULL,
  name VARCHAR(40) NOT NULL,
  quantity INT NOT NULL CHECK (quantity BETWEEN 1 AND 999),
  FOREIGN KEY (crate_id) REFERENCES crate (id) ON DELETE CASCADE
);

CREATE TABLE permit (
  id BIGINT {identity} PRIMARY KEY,
  holder VARCHAR(40) NOT NULL,
  grade {grade} NOT NULL,
  clearance INT NOT NULL,
  fee DECIMAL(6, 2) NOT NULL,
  issued_on DATE
);

CREATE TABLE carrier (
  id BIGINT {strict identity} PRIMARY KEY,
  name VARCHAR(40) NOT NULL UNIQUE,
  country CHAR(2) NOT NULL
);
CREATE TABLE route (
  id BIGINT {identity} PRIMARY KEY,
  carrier_id BIGINT NOT NULL,
  kilometres INT NOT NULL CHECK (kilometres > 0),
  FOREIGN KEY (carrier_id) REFERENCES carrier (id)
);
CREATE TABLE shipment (
  id BIGINT {identity} PRIMARY KEY,
  route_id BIGINT NOT NULL,
  status VARCHAR(20) NOT NULL,
  sent_on DATE NOT NULL,
  FOREIGN KEY (route_id) REFERENCES route (id)
);

CREATE TABLE gauge (
  id BIGINT {identity} PRIMARY KEY,
  pressure INT NOT NULL CHECK (pressure BETWEEN 70410 AND 70419),
  unit VARCHAR(12) NOT NULL CHECK (unit IN ('pascal', 'millibar', 'torr')),
  serial_no VARCHAR(20) NOT NULL CHECK (serial_no LIKE 'GX-7-%')
);

-- Lax on purpose: the rules are in Inspector.java.
CREATE TABLE inspector (
  id BIGINT {identity} PRIMARY KEY,
  staff_no INT,
  postcode VARCHAR(255),
  stamp VARCHAR(255),
  shift VARCHAR(255),
  visits INT
);

CREATE TABLE dock (
  id BIGINT {identity} PRIMARY KEY,
  name VARCHAR(40) NOT NULL,
  closed_on DATE
);
CREATE TABLE booking (
  id BIGINT {identity} PRIMARY KEY,
  dock_id BIGINT NOT NULL,
  tonnes INT NOT NULL,
  FOREIGN KEY (dock_id) REFERENCES dock (id)
);
CREATE TABLE charter (
  id BIGINT {identity} PRIMARY KEY,
  dock_id BIGINT NOT NULL,
  vessel VARCHAR(40) NOT NULL,
  FOREIGN KEY (dock_id) REFERENCES dock (id)
);

CREATE TABLE voucher (
  id BIGINT {identity} PRIMARY KEY,
  code VARCHAR(32) NOT NULL UNIQUE
);

CREATE TABLE aisle (
  id BIGINT {identity} PRIMARY KEY,
  purpose VARCHAR(20) NOT NULL
);
CREATE TABLE shelf (
  id BIGINT {identity} PRIMARY KEY,
  aisle_id BIGINT NOT NULL,
  boxes INT NOT NULL CHECK (boxes >= 0),
  kilograms INT NOT NULL CHECK (kilograms >= 0),
  FOREIGN KEY (aisle_id) REFERENCES aisle (id)
);

CREATE TABLE ballast (
  id INT PRIMARY KEY,
  filling VARCHAR(40) NOT NULL
);
