# tapline run agent/examples/customers.yaml --param output=sorted.csv --tap Capital=capital.csv
name: customers

parameters:
  input: customers.csv
  output: customers-sorted.csv

variables:
  Customers: {type: int, value: 0}

tasks:
  - name: Log Values
    type: log
    values: true
    code: 1001
    subcomponent: =@[System::PackageName] + "." + @[System::TaskName]
    message: ="I am " + @[System::PackageName]

  - name: Data Flow Task
    type: data flow
    components:
      - name: Read Customer
        type: flat file source
        file: =@[$Package::input]

      - name: Capital
        type: derived column
        columns:
          CustomerName: UPPER(CustomerName)

      - name: Row Count
        type: row count
        variable: Customers

      - name: Sort
        type: sort
        by: CustomerName

      - name: Write Sorted
        type: flat file destination
        file: =@[$Package::output]
