import { api } from "~/api/client";
import type { Resource } from "~/api/resources";
import type { Upload } from "~/ui/Composer";

export const isPicture = ({ content_type }: Resource["Attachment"]) =>
  /^image\/(png|jpeg|gif|webp|avif)$/.test(content_type);

export const uploadTo =
  (issue: string | null): Upload =>
  async (file) => {
    const attachment = await api.post("/attachments", { query: { name: file.name, issue }, body: file });
    const name = attachment.name.replace(/[[\]\\`*_<>&~@]/g, "\\$&");
    return `${isPicture(attachment) ? "!" : ""}[${name}](${attachment.url})`;
  };
