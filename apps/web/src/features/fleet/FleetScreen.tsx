import { t } from "~/app/i18n";
import { Page } from "~/ui/Page";
import { Enrolments, Machines } from "./Machines";
import { Queue } from "./Queue";
import { Timeline } from "./Timeline";

export default function FleetScreen() {
  return (
    <Page title={t("Fleet")} layout="wide">
      <Machines />
      <Queue />
      <Timeline />
      <Enrolments />
    </Page>
  );
}
