parameters: {orders: {}, regions: {}, output: {}}
tasks:
  - name: Total
    type: data flow
    components:
      - {name: Regions, type: flat file source, file: =@regions}
      - name: Orders
        type: flat file source
        file: =@orders
        columns: [City, OrderDate, Quantity, Amount]
      - name: Convert
        type: data conversion
        columns: {OrderDate: date, Quantity: int, Amount: "decimal(12,2)"}
      - {name: Find, type: lookup, from: [Convert, Regions], on: City, no_match: output}
      - {name: Split, type: conditional split, cases: {Bulk: Quantity > 1 && Amount > 0}}
      - name: Sum
        type: aggregate
        by: Region
        columns: {Orders: count(*), Items: sum(Quantity), Amount: sum(Amount), Last: max(OrderDate)}
      - {name: Write, type: flat file destination, file: =@output}
