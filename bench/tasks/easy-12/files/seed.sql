INSERT INTO books (title) VALUES ('Atlas');
