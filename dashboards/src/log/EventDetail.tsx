import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { LogEvent } from "../api/types";
import { useApi } from "../api/useApi";
import { runAddress } from "../lib/address";
import { counted, dateTime } from "../lib/format";
import { Button } from "../ui/Button";
import { Facts } from "../ui/Facts";
import { Loaded } from "../ui/Loaded";
import { Text } from "../ui/Text";

/** The API cuts a longer message in a list. */
const CUT_AT = 16 * 1024;

interface Props {
  event: LogEvent;
  filtered: boolean;
  onClose: () => void;
}

export function EventDetail({ event, filtered, onClose }: Props): JSX.Element {
  const { execution_id: run, event_message_id: id, message_size: size = 0 } = event;
  const [wantsAll, setWantsAll] = useState(false);
  const whole = useApi<{ message: string }>(wantsAll ? `/runs/${run}/log/${id}` : null);
  const show = ({ message }: { message: string }): JSX.Element => (
    <pre>
      <Text text={message} multiline />
    </pre>
  );
  return (
    <aside class="detail" aria-label="Selected event">
      <header class="toolbar">
        <h2>{event.event_name}</h2>
        <span class="spacer" />
        {filtered && <a href={runAddress(run, "log", { event: id })}>Show in context</a>}
        <Button icon="close" label="Close" onClick={onClose} />
      </header>
      {wantsAll ? <Loaded answer={whole}>{show}</Loaded> : show(event)}
      {size > CUT_AT && !wantsAll && (
        <Button onClick={() => setWantsAll(true)}>Show all {counted(size, "byte")}</Button>
      )}
      <Facts
        look="down"
        facts={[
          ["Time", dateTime(event.message_time)],
          ["Task", event.package_path],
          ["Component", event.subcomponent_name],
          ["Code", event.message_code],
          ["Stream", event.stream],
        ]}
      />
    </aside>
  );
}
