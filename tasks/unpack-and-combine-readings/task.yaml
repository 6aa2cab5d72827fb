prompt: >-
  Combine all the CSV files inside readings.tar.gz into one file, combined.csv, with the header line
  once at the top and the rows sorted by id in ascending numeric order. Keep the archive, and leave
  no extracted files behind.
kind: multi-step
level: medium
