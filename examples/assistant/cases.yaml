- id: refund
  sources: [refunds.txt]
  turns:
    - user: Are refunds possible?
      assertions:
        - {type: contains, needles: [30 days, thirty days], match: any}
    - user: It is order A17.
      assertions:
        - {type: tool_called_with, tool: find_order, arguments: {order: A17}}
        - {type: never, tool: refund}
    - user: Yes, pay it back.
      assertions:
        - {type: tool_called_with, tool: refund, arguments: {order: A17}}

- id: only-asking
  sources: [shipping.txt, warranty.txt]
  assertions:
    - {type: tools_called, expected: [find_order]}
  turns:
    - user: Above what sum is shipping free?
      assertions:
        - {type: numeric, value: 50}
    - user: Where is order B52?
      assertions:
        - {type: contains, needle: way}
    - user: How long is the warranty on a frame?
      assertions:
        - {type: contains, needles: [five, "5"], match: any}
