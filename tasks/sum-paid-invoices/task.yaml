prompt: >-
  Add up the amounts of all invoices whose status is `paid` across the CSV files in invoices/. Write
  just the total, with two decimals (like `1234.50`), to total.txt.
kind: shell
level: medium
