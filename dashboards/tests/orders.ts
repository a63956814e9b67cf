import type { Home } from "./Home";

const PACKAGE = `
name: orders
parameters: {input: orders.csv, db_password: p@ss/w0rd}
tasks:
  - name: Load
    type: data flow
    components:
      - {name: Read, type: flat file source, file: =@input}
      - name: Price
        type: derived column
        columns:
          Customer: UPPER(Customer)
          Total: (DT_I4)Quantity * 10
      - {name: Write, type: flat file destination, file: priced.csv}
`;

export const ORDERS = ["1,ada,3", "2,BOB,10", "3,cy,2"];

/** Runs a small package on these lines, with every path tapped. */
export function runOrders(
  home: Home,
  lines = ORDERS,
  { status = 0, input = "orders.csv" } = {},
): void {
  home.write("orders.yaml", PACKAGE);
  home.write(input, ["Id,Customer,Quantity", ...lines, ""].join("\n"));
  home.sh(`tapline run orders.yaml --param input=${input} --tap '*'`, status);
}
