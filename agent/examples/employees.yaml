# Reads a table of employees and derives a full name. To see the rows before and after that step:
#
#     tapline run employees.yaml --tap "Read Employees" --tap "Full Name"
#     tapline view last "Read Employees"
#     tapline view last "Full Name"
#
# It makes its own table with the SQLite driver. To read yours, give --connection 'Staff=DSN=...'
# and --param sample=false.
parameters:
  database: employees.db
  output: employees.csv
  sample: {type: bool, default: true}
connections:
  Staff: ="Driver=SQLite3;Database=" + @database
tasks:
  - name: Make Sample
    type: execute sql
    when: =@sample
    connection: Staff
    sql: |
      CREATE TABLE IF NOT EXISTS Employee (
        EmployeeKey INTEGER PRIMARY KEY, FirstName TEXT, MiddleName TEXT, LastName TEXT, HireDate DATE
      )
      GO
      INSERT OR IGNORE INTO Employee VALUES
        (1, 'Ada', 'M', 'Example', '2019-03-04'),
        (2, 'Björn', NULL, 'Sample', '2021-11-15'),
        (3, 'Chloé', 'R', 'O''Placeholder', '2023-06-01')

  - name: Employees
    type: data flow
    components:
      - {name: Read Employees, type: database source, connection: Staff, table: dbo.Employee}
      - name: Full Name
        type: derived column
        columns:
          FullName: FirstName + " " + REPLACENULL(MiddleName + " ", "") + LastName
      - {name: Write Employees, type: flat file destination, file: =@output}
