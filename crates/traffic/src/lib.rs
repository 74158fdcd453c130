//! Reads recorded traffic from HAR, Postman, packet capture and CSV files.
